from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import grpc

from plotreel import access
from plotreel.errors import BadInput, Denied, within
from plotreel.loading import load_once
from plotreel.stubs import Stubs
from plotreel.v1 import files_pb2 as files
from plotreel.v1 import files_pb2_grpc, projects_pb2_grpc
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1 import orchestrator_pb2_grpc as rpc
from plotreel.v1 import projects_pb2 as kept
from plotreel.v1.retrieval_pb2 import RemoveLibraryRequest

from . import projects, transfer

if TYPE_CHECKING:
    from .jobs import Jobs


@load_once
def _jobs(peers: Stubs) -> Jobs:
    # DBOS is slow to import, and a search has no need of it.
    from .jobs import Jobs

    return Jobs(peers)


class Orchestrator(rpc.OrchestratorServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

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


class Files(files_pb2_grpc.FilesServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    def Upload(self, request_iterator: Iterator[files.UploadRequest], context: object) -> files.UploadResponse:
        first = next(request_iterator, files.UploadRequest())
        folder, chunks = transfer.upload_folder(first.library), (part.data for part in chain([first], request_iterator))
        file = transfer.receive(folder, first.name, first.size, chunks)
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


class Projects(projects_pb2_grpc.ProjectsServiceServicer):
    def SaveProject(self, request: kept.SaveProjectRequest, context: object) -> kept.SaveProjectResponse:
        projects.save(request.project)
        return kept.SaveProjectResponse(id=request.project.id, revision=request.project.revision)

    def GetProject(self, request: kept.GetProjectRequest, context: object) -> kept.GetProjectResponse:
        exports = projects.folder_of(request.id) / "exports"
        return kept.GetProjectResponse(project=projects.load(request.id), exports_uri=str(exports))

    def ListProjects(self, request: kept.ListProjectsRequest, context: object) -> kept.ListProjectsResponse:
        return kept.ListProjectsResponse(projects=projects.headings())

    def DeleteProject(self, request: kept.DeleteProjectRequest, context: object) -> kept.DeleteProjectResponse:
        projects.delete(request.id)
        return kept.DeleteProjectResponse()


def stay(peers: Stubs) -> None:
    """For a server that does not come and go with its clients."""
    _jobs(peers).adopts = True


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_OrchestratorServiceServicer_to_server(Orchestrator(peers), server)
    files_pb2_grpc.add_FilesServiceServicer_to_server(Files(peers), server)
    projects_pb2_grpc.add_ProjectsServiceServicer_to_server(Projects(), server)
