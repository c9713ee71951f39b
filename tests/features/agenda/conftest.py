from tests.fakes.day import command, programs, set_clock

__all__ = ["command", "programs", "set_clock"]
