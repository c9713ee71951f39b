"""Running a command confined by the operating system.

`rules` says what it may see and change, and `choice` finds a sandbox that enforces them. On Linux the command can write
nowhere by itself: the kernel hands each change to the `broker`, which checks it, tells undo, and makes it.
"""
