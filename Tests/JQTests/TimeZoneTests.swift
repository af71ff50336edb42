import Glibc
import Testing

struct TimeZoneTests {
  /// The zone belongs to the whole process, so this runs in a process of its own.
  @Test func resultsDoNotDependOnTheZone() async {
    await #expect(processExitsWith: .success) {
      // This is Asia/Tokyo, spelled so that it needs no zone files.
      setenv("TZ", "JST-9", 1)
      tzset()
      var epoch = 0
      var local = tm()
      localtime_r(&epoch, &local)
      #expect(local.tm_hour == 9)

      let examples: [Example] = [
        (#"strftime("%s %Z %z %c")"#, "3600", #""3600 GMT +0000 Thu Jan  1 01:00:00 1970""#),
        (#"strflocaltime("%s %Z %z %c")"#, "3600", #""3600 UTC +0000 Thu Jan  1 01:00:00 1970""#),
        ("localtime | ., mktime", "3600", "[1970,0,1,1,0,0,4,0] 3600"),
        (#"strptime("%s %z", "%-5Es %Z") | mktime"#, #""3600 +0200""#, "3600 3600"),
        ("fromdate", #""1970-01-01T01:00:00Z""#, "3600"),
      ]
      for example in examples {
        let results = try outcome(of: example.program, on: example.input)
        #expect(results == example.results)
      }
    }
  }
}
