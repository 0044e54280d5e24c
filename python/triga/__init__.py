"""Submit jobs to a triga cluster, and run Python functions on it. See docs/python.md."""

from triga.client import Client, Job, JobFailed, TrigaError
from triga.executor import Executor

__all__ = ["Client", "Executor", "Job", "JobFailed", "TrigaError"]
