"""Markdown as lines of Rich text, made while it streams.

A parser of whole documents cannot say when a line is final, so blocks are told apart here, a line at a time, and
markdown-it reads what is inside each line.
"""
