"""A supervised child process, for libraries that can hang, crash, print or swell."""

from workers._worker import Worker, WorkerDied, WorkerError, WorkerFailed, WorkerTimeout

__all__ = ["Worker", "WorkerDied", "WorkerError", "WorkerFailed", "WorkerTimeout"]
