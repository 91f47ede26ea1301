<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="mendsim check" tests="{{ cases.len() }}" failures="{{ self.count(CaseResult::Failed) }}" errors="{{ self.count(CaseResult::Error("")) }}" skipped="{{ self.count(CaseResult::Skipped) }}">
    {%- for case in cases %}
    <testcase classname="{{ case.class }}" name="{{ case.name }}">
      {%- match case.result %}
      {%- when CaseResult::Passed %}
      <system-out>{{ case.reason }}</system-out>
      {%- when CaseResult::Failed %}
      <failure type="fail" message="{{ case.reason }}">{{ case.reason }}</failure>
      {%- when CaseResult::Error(kind) %}
      <error type="{{ kind }}" message="{{ case.reason }}">{{ case.reason }}</error>
      {%- when CaseResult::Skipped %}
      <skipped message="{{ case.reason }}"/>
      {%- endmatch %}
    </testcase>
    {%- endfor %}
  </testsuite>
</testsuites>
