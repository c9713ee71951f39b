from assistant.terminal.device import edit_file as edit_file
