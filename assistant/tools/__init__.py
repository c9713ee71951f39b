"""Built-in tools. Each module here is searched for them; what they rely on lives in subpackages."""
