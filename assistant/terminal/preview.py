from assistant.terminal.view import preview as preview
