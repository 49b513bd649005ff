beliefnet_pytest(docs.snippets)
