"""Taking back what an action did to files.

`recording` writes down each path, and keeps its contents, before the action changes it. `journal` turns that log into
a list of changes, even if the process was killed. `restoring` goes through them in either direction, and only ever
moves things: what leaves the folder goes into the journal.

Paths are bytes here, because file names need not be valid text.
"""
