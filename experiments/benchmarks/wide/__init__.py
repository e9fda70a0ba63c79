"""Every feature at three sizes. A module holds our side of some jobs, and their peers."""
