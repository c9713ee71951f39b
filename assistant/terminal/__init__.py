"""What the user sees and types: screens, questions, the chat and its slash commands."""
