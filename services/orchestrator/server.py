from collections.abc import Iterator

import grpc

from plotreel.errors import BadInput
from plotreel.stubs import Stubs
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1 import orchestrator_pb2_grpc as rpc

from .jobs import Jobs
from .production import Production


class Orchestrator(rpc.OrchestratorServiceServicer):
    def __init__(self, peers: Stubs) -> None:
        self.peers, self.jobs = peers, Jobs()

    def SubmitJob(self, request: pb.SubmitJobRequest, context: object) -> pb.SubmitJobResponse:
        kind = request.WhichOneof("work")
        if kind is None:
            raise BadInput("The request holds no work. Set index, make or render.")

        def work() -> pb.JobResult:
            production = Production(self.peers)
            getattr(production, kind)(getattr(request, kind))
            return production.result

        return pb.SubmitJobResponse(job=self.jobs.submit(request, work).snapshot())

    def GetJob(self, request: pb.GetJobRequest, context: object) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=self.jobs.get(request.id).snapshot())

    def WatchJob(self, request: pb.WatchJobRequest, context: object) -> Iterator[pb.WatchJobResponse]:
        return (pb.WatchJobResponse(job=job) for job in self.jobs.get(request.id).watch())

    def CancelJob(self, request: pb.CancelJobRequest, context: object) -> pb.CancelJobResponse:
        job = self.jobs.get(request.id)
        job.cancel()
        return pb.CancelJobResponse(job=job.snapshot())

    def ListJobs(self, request: pb.ListJobsRequest, context: object) -> pb.ListJobsResponse:
        jobs = [job.snapshot() for job in self.jobs.all()]
        for job in jobs:
            if job.HasField("result"):
                job.result.ClearField("timeline")
        return pb.ListJobsResponse(jobs=jobs)


def register(server: grpc.Server, peers: Stubs) -> None:
    rpc.add_OrchestratorServiceServicer_to_server(Orchestrator(peers), server)
