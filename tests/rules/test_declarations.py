import pytest

from cudalint import fix_source, lint_source
from cudalint.report.explanation import example
from cudalint.rules.common.catalogue import all_rules

from support import PROGRAMS, cudalint, expected

each_rule = pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())


def codes(source):
    return {finding.code for finding in lint_source(source, strict=True)}


@each_rule
def test_the_wrong_example_is_reported_and_the_right_one_is_not(rule):
    assert codes(example(rule.wrong)) == {rule.code}
    assert codes(example(rule.right)) == set()


@each_rule
def test_the_fix_turns_the_wrong_example_into_the_right_one(rule):
    fixed = fix_source(example(rule.wrong), strict=True, unsafe_fixes=True)
    assert fixed == example(rule.right if rule.fix else rule.wrong)


@each_rule
def test_explain_prints_both_examples(rule, tmp_path):
    page = cudalint("explain", rule.name, cwd=tmp_path).stdout
    assert example(rule.wrong) in page
    assert example(rule.right) in page


def test_every_rule_has_a_fixture():
    covered = {code for path in PROGRAMS for _, code in expected(path.read_text())}
    assert covered == all_rules().keys() - {"CUD900", "CUD901"}
