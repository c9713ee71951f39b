from assistant.terminal.output import explain as explain
