"""A report in a notebook."""

import pickle

from tests.support import gpu_machine, report_on


def test_a_report_displays_as_a_table_in_which_foreign_text_stays_text():
    machine = gpu_machine(os__name="<script>\x1b", paddle__version="2.6.1", packages__numpy="2.0.2")
    html = pickle.loads(pickle.dumps(report_on(machine)))._repr_html_()
    assert '<table><tr><td style="text-align: left">' in html
    assert "&lt;script&gt;\\x1b" in html
    assert "<pre>python -m pip install &quot;numpy&lt;2&quot;</pre>" in html
