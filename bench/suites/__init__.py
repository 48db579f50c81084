"""A suite has the LIBRARIES that it uses, and report(harness, folder).

That measures, leaves any chart in the folder and returns paragraphs of Markdown.
"""
