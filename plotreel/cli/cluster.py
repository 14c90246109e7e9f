"""What --cluster does."""

import click

from plotreel.runtime.extras import needing

from .options import PLACE


def run_on_cluster(*command: str, shards: int = 1) -> None:
    """Repeats the command that is being run, but for --cluster, as a Job."""
    with needing("kubernetes", "--cluster"):
        from plotreel.runtime.kubernetes_job import ClusterJob
    from .progress import here

    context, arguments = click.get_current_context(), list(command)
    positional: list[str] = []
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value is not None and parameter.type is PLACE and not value.startswith("s3://"):
            raise click.UsageError(
                f"A cluster cannot read {value}. Give an s3:// URI, such as `plotreel upload` makes."
            )
        if isinstance(parameter, click.Argument):
            positional += filter(None, [value])
        elif parameter.name in ("cluster", "namespace", "shard") or value is None:
            continue
        elif isinstance(value, bool):
            arguments += parameter.opts[:1] if value else parameter.secondary_opts[:1]
        else:
            arguments.append(f"{parameter.opts[-1]}={'thesis' if parameter.name == 'preset' else value}")
    job = ClusterJob(context.params["namespace"])
    job.submit([*arguments, "--", *positional], shards)
    click.echo(f"Started the Job {job.name}. It goes on if you stop this command.", err=True)
    here(job.wait)
    click.echo(f"Finished. See what it said: kubectl -n {job.namespace} logs job/{job.name}")
