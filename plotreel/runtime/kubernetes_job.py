"""Running a plotreel command as a Kubernetes Job, with the user's own kubeconfig."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kubernetes import client, config
from urllib3.exceptions import HTTPError

from plotreel.errors import Denied, PlotreelError, Refused, Unavailable

from . import tasks

# A suspended CronJob in deploy/k8s, which holds the image, the settings and the place on the GPU pool.
TEMPLATE = "plotreel-batch"
POLL_SECONDS = 1.0
# Each pod holds a connection to PostgreSQL.
MAX_AT_ONCE = 32
_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


@contextmanager
def _api_errors() -> Iterator[None]:
    try:
        yield
    except config.ConfigException as error:
        raise Refused("There is no kubeconfig. Set KUBECONFIG, as for kubectl.", "NO_CLUSTER") from error
    except HTTPError as error:
        raise Unavailable("The Kubernetes API does not answer. Check `kubectl get jobs`.", "NO_CLUSTER") from error
    except client.ApiException as error:
        cause = json.loads(error.body or "{}").get("message", error.reason)
        if error.status in (401, 403):
            raise Denied(f"Kubernetes refused: {cause}. You need the role plotreel-submitter.", "CLUSTER") from error
        raise Refused(f"Kubernetes said: {cause}. Check --namespace, and run `make deploy`.", "CLUSTER") from error


class ClusterJob:
    def __init__(self, namespace: str) -> None:
        with _api_errors():
            config.load_config()
        self.namespace, self.name = namespace, ""
        # Its models call every field optional, even those that the server always fills.
        self._batch: Any = client.BatchV1Api()
        self._core: Any = client.CoreV1Api()

    def submit(self, arguments: Sequence[str], shards: int = 1) -> None:
        """Each shard's pod gets its number in JOB_COMPLETION_INDEX."""
        with _api_errors():
            spec = self._batch.read_namespaced_cron_job(TEMPLATE, self.namespace).spec.job_template.spec
            # Kubernetes would expand $(NAME) from the environment, which holds secrets.
            spec.template.spec.containers[0].args = [argument.replace("$", "$$") for argument in arguments]
            spec.completions, spec.parallelism = shards, min(shards, MAX_AT_ONCE)
            job = client.V1Job(metadata=client.V1ObjectMeta(generate_name=f"plotreel-{arguments[0]}-"), spec=spec)
            self.name = self._batch.create_namespaced_job(self.namespace, job).metadata.name

    def wait(self) -> None:
        """Says why whenever it is stuck. Ctrl-C stops the waiting, and not the Job."""
        told: set[str] = set()
        while True:
            with _api_errors():
                job = self._batch.read_namespaced_job(self.name, self.namespace)
                ended = {c.type: c for c in job.status.conditions or [] if c.status == "True"}
                if "Complete" in ended:
                    return
                troubles = list(dict.fromkeys(self._troubles(job)))
            if failed := ended.get("Failed"):
                cause = " ".join([f"{failed.message}.", *troubles[-3:]])
                raise PlotreelError(f"The Job {self.name} failed: {cause}", "JOB_FAILED")
            for trouble in troubles:
                if trouble not in told:
                    tasks.notify(trouble)
            told.update(troubles)
            tasks.report(f"Running {self.name}", job.status.succeeded or 0, job.spec.completions)
            time.sleep(POLL_SECONDS)

    def _troubles(self, job: Any) -> Iterator[str]:
        pods = self._core.list_namespaced_pod(self.namespace, label_selector=f"job-name={self.name}").items
        if len(pods) < job.spec.completions:
            # A Job whose pods are refused, by Pod Security or a quota, only looks as if it is running.
            about = f"involvedObject.name={self.name},type=Warning"
            for event in self._core.list_namespaced_event(self.namespace, field_selector=about).items[-1:]:
                yield f"Its pods cannot be made: {event.message.rpartition('forbidden: ')[2]}"
        for pod in pods:
            for condition in pod.status.conditions or []:
                if condition.type == "PodScheduled" and condition.status == "False":
                    yield f"A pod has no node: {condition.message}"
            for state in (container.state for container in pod.status.container_statuses or []):
                if state.waiting and state.waiting.reason not in _ORDINARY_WAITS:
                    yield f"A pod cannot start: {state.waiting.reason}. {state.waiting.message or ''}"
                end = state.terminated
                if end and end.exit_code:
                    last_line = (end.message or "").strip().rpartition("\n")[2]
                    yield f"A pod ended with {end.reason}. {last_line}"
