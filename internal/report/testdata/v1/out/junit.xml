<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="seatrial" tests="1" failures="0" errors="0" skipped="0" time="11.54">
  <testsuite name="update" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="update" classname="seatrial.update">
      <system-out>2 cases judged</system-out>
    </testcase>
  </testsuite>
</testsuites>
