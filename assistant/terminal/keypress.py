from assistant.terminal.device import watching_keys as watching_keys
