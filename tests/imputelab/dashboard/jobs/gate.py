import threading

from imputelab.dashboard.jobs.job import publish
from imputers import progress


class Gate:
    """Work that reports progress until it is let go."""

    def __init__(self):
        self.entered, self.opened = threading.Event(), threading.Event()
        self.runs = 0

    def __call__(self):
        self.runs += 1
        publish("so far")
        self.entered.set()
        while not self.opened.wait(0.005):
            progress.report(0.5, "Working")
        return "result"
