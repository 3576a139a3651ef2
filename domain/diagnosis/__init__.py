"""Every decision on why a test failed, and on what counts as a repair.

A failure is laid beside the test's last pass (`incidents`), and the first difference between them
(`comparison`) names the cause (`causes`). `proof` says whether an edit keeps what a test proves,
and so decides for verified `repairs`, for `suggestions` and `patches`, and for `review`.
`history` turns all this into marks on facts.
"""
