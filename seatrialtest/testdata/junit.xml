<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="seatrial" tests="3" failures="1" errors="0" skipped="1" time="4.5">
  <testsuite name="ready" tests="1" failures="0" errors="0" skipped="1">
    <testcase name="ready" classname="seatrial.ready">
      <skipped message="not applicable to Store: it reports no readiness"></skipped>
    </testcase>
  </testsuite>
  <testsuite name="value" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="value" classname="seatrial.value">
      <system-out>3 cases judged</system-out>
    </testcase>
  </testsuite>
  <testsuite name="update" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="update-1a2b3c4d" classname="seatrial.update">
      <failure message="spec.tier: An edit never arrives.">error update-1a2b3c4d  Store&#xA;  An edit never arrives.&#xA;  field   spec.tier&#xA;  step 1  create the sample&#xA;  object  Service web  metadata.labels.tier&#xA;            want &#34;gold&#34;&#xA;            got  (absent)&#xA;  log     reconciled&#xA;  fix     Carry it over.&#xA;</failure>
    </testcase>
  </testsuite>
</testsuites>
