"""What an agent is told of its memory: in a prompt, and as the MCP server's instructions."""

from pathlib import Path

PROMPT = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").strip()
