from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

import grpc

from plotreel.errors import BadInput, Denied, NotFound, within
from plotreel.rpc import access
from plotreel.rpc.service import Service
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once
from plotreel.storage.places import remove_folder
from plotreel.timeline.relink import relink
from plotreel.v1 import edits_pb2 as edits
from plotreel.v1 import edits_pb2_grpc, files_pb2_grpc, projects_pb2_grpc
from plotreel.v1 import files_pb2 as files
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1 import orchestrator_pb2_grpc as rpc
from plotreel.v1 import projects_pb2 as kept
from plotreel.v1.retrieval_pb2 import RemoveLibraryRequest

from . import transfer
from .edits.operations import apply_edits
from .projects import revisions
from .projects.changes import change_project

if TYPE_CHECKING:
    from .jobs.queue import Jobs


@load_once
def _jobs(peers: Stubs) -> Jobs:
    # DBOS is slow to import, and a search has no need of it.
    from .jobs.queue import Jobs

    return Jobs(peers)


class Orchestrator(Service, rpc.OrchestratorServiceServicer):
    def keep_running(self) -> None:
        _jobs(self.peers).adopts = True

    def register(self, server: grpc.Server) -> None:
        rpc.add_OrchestratorServiceServicer_to_server(self, server)
        edits_pb2_grpc.add_EditServiceServicer_to_server(Edits(self.peers), server)
        files_pb2_grpc.add_FilesServiceServicer_to_server(Files(self.peers), server)
        projects_pb2_grpc.add_ProjectsServiceServicer_to_server(Projects(self.peers), server)

    def SubmitJob(self, request: pb.SubmitJobRequest, context: object) -> pb.SubmitJobResponse:
        if not request.WhichOneof("work"):
            raise BadInput("The request holds no work. Set index, make or render.")
        within("A request_id's length", len(request.request_id), 0, 200)
        return pb.SubmitJobResponse(job=_jobs(self.peers).submit(request))

    def GetJob(self, request: pb.GetJobRequest, context: object) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=_jobs(self.peers).get(request.id))

    def WatchJob(self, request: pb.WatchJobRequest, context: object) -> Iterator[pb.WatchJobResponse]:
        return (pb.WatchJobResponse(job=job) for job in _jobs(self.peers).watch(request.id))

    def CancelJob(self, request: pb.CancelJobRequest, context: object) -> pb.CancelJobResponse:
        return pb.CancelJobResponse(job=_jobs(self.peers).cancel(request.id))

    def ListJobs(self, request: pb.ListJobsRequest, context: object) -> pb.ListJobsResponse:
        return pb.ListJobsResponse(jobs=_jobs(self.peers).all())

    def ForgetFootage(self, request: pb.ForgetFootageRequest, context: object) -> pb.ForgetFootageResponse:
        if not access.caller().may("*", write=True):
            raise Denied("Only a token that may write to every library can do this.", "LIBRARY")
        _jobs(self.peers).forget(request)
        return pb.ForgetFootageResponse()


class Edits(edits_pb2_grpc.EditServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    def ApplyEdits(self, request: edits.ApplyEditsRequest, context: object) -> edits.ApplyEditsResponse:
        notices = tasks.collect_notices()
        timeline = apply_edits(request, self.peers)
        return edits.ApplyEditsResponse(timeline=timeline, notices=notices)

    def Relink(self, request: edits.RelinkRequest, context: object) -> edits.RelinkResponse:
        notices = tasks.collect_notices()
        relink(request.timeline, self.peers, request.accept)
        return edits.RelinkResponse(timeline=request.timeline, notices=notices)


class Files(files_pb2_grpc.FilesServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    def Upload(self, request_iterator: Iterator[files.UploadRequest], context: object) -> files.UploadResponse:
        first = next(request_iterator, files.UploadRequest())
        folder, chunks = transfer.upload_folder(first.library), (part.data for part in chain([first], request_iterator))
        file = transfer.receive(folder, first.name, first.size, chunks, first.replace)
        return files.UploadResponse(uri=str(file), folder_uri=str(folder))

    def Download(self, request: files.DownloadRequest, context: object) -> Iterator[files.DownloadResponse]:
        return (
            files.DownloadResponse(data=data, size=size) for data, size in transfer.send(request.uri, request.offset)
        )

    def DeleteFile(self, request: files.DeleteFileRequest, context: object) -> files.DeleteFileResponse:
        transfer.delete(
            request.uri,
            lambda name: self.peers.retrieval.RemoveLibrary(RemoveLibraryRequest(name=name, uri=request.uri)),
        )
        return files.DeleteFileResponse()

    def DeleteUploads(self, request: files.DeleteUploadsRequest, context: object) -> files.DeleteUploadsResponse:
        access.require_library(request.library, write=True)
        with suppress(NotFound):
            self.peers.retrieval.RemoveLibrary(RemoveLibraryRequest(name=request.library))
        remove_folder(transfer.upload_folder(request.library))
        return files.DeleteUploadsResponse()


class Projects(projects_pb2_grpc.ProjectsServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    def SaveProject(self, request: kept.SaveProjectRequest, context: object) -> kept.SaveProjectResponse:
        revisions.save(request.project)
        return kept.SaveProjectResponse(id=request.project.id, revision=request.project.revision)

    def ChangeProject(self, request: kept.ChangeProjectRequest, context: object) -> kept.ChangeProjectResponse:
        notices = tasks.collect_notices()
        return kept.ChangeProjectResponse(project=change_project(request, self.peers), notices=notices)

    def GetProject(self, request: kept.GetProjectRequest, context: object) -> kept.GetProjectResponse:
        return kept.GetProjectResponse(
            project=revisions.load(request.id),
            exports_uri=str(revisions.folder_of(request.id) / "exports"),
            lasting_exports_uri=str(access.own_folder() / "exports" / request.id),
        )

    def ListProjects(self, request: kept.ListProjectsRequest, context: object) -> kept.ListProjectsResponse:
        listed = revisions.listed()
        return kept.ListProjectsResponse(
            projects=[project for project, _ in listed], outlines=[outline for _, outline in listed]
        )

    def DeleteProject(self, request: kept.DeleteProjectRequest, context: object) -> kept.DeleteProjectResponse:
        revisions.delete(request.id)
        return kept.DeleteProjectResponse()
