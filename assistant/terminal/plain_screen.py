from assistant.terminal.screen import PlainScreen as PlainScreen
