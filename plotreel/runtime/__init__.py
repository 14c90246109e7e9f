"""What every process has: settings, tasks, logs, metrics and locks."""
