"""Background work: a supervised child process, a loop on a thread, and the clock."""

from workers._worker import Worker, WorkerDied, WorkerError, WorkerFailed, WorkerTimeout

__all__ = ["Worker", "WorkerDied", "WorkerError", "WorkerFailed", "WorkerTimeout"]
