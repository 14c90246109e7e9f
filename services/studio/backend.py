"""Calling the server on behalf of whoever is signed in."""

from collections.abc import Callable

from flask import g

from plotreel.client import Client
from plotreel.errors import Unavailable
from plotreel.rpc.stubs import Stubs
from plotreel.runtime.tasks import Task
from plotreel.v1.projects_pb2 import GetProjectRequest, GetProjectResponse


class Backend:
    def __init__(self, client: Client) -> None:
        self.client = client

    def call[T](self, work: Callable[[Stubs], T], repeatable: bool = True) -> T:
        """A local server that has died is started again."""
        stubs, task = self.client.stubs, Task(caller=g.caller)
        try:
            return task.run(work, stubs)
        except Unavailable:
            self.client.recover(stubs)
            if self.client.stubs is stubs or not repeatable:
                raise
        return task.run(work, self.client.stubs)

    def project(self, project_id: str) -> GetProjectResponse:
        return self.call(lambda stubs: stubs.projects.GetProject(GetProjectRequest(id=project_id)))
