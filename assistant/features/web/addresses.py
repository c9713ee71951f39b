from assistant.system.addresses import addresses_in_arguments, supplied

__all__ = ["addresses_in_arguments", "supplied"]
