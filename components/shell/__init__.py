"""What every page stands on. Each part imports only from those listed under it.

    hosting/     The server: its options, its routes, and whom it answers.
    frame/       What surrounds a page: the navigation, shared styles, the banner and Undo.
    live/        The live channel, which redraws widgets at each keystroke without a Streamlit run.
    state/       What belongs to one visitor: texts, choices and uploads.
    resources/   What all visitors share: loaded tokenizers, disk space and the worker for audits.
    internals.*  Everything that relies on Streamlit's private modules or its HTML.
    dom.js       Small helpers for the widgets' scripts.

A "run" is one execution of a page's script by Streamlit. A "visit" is what the server holds for one browser tab.
"""
