"""Drafts the directives that a document's passing steps need. Start at `drafting.annotated`.

`needs` says what one step needs, `layout` joins those needs scope by scope, and `planning` keeps only what leaves every
verdict as it was. Nothing here is trusted: each draft is read and checked like any other text.
"""
