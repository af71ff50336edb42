import Testing

struct DateTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    (
      "gmtime, todate, (gmtime | mktime, todate)[:10]?", "951782400.5",
      #"[2000,1,29,0,0,0.5,2,59] "2000-02-29T00:00:00Z" "2000-02-29""#
    ),
    ("gmtime, todate", "-1.5", #"[1969,11,31,23,59,59.5,3,364] "1969-12-31T23:59:59Z""#),
    (
      ".[] | todate", "[-2208988801,4107542400,253402300800]",
      #""1899-12-31T23:59:59Z" "2100-03-01T00:00:00Z" "10000-01-01T00:00:00Z""#
    ),
    ("mktime, todate", "[2023,14,0,25,61,61]", #"1709258521 "2024-03-01T02:02:01Z""#),
    (
      #"strftime("%c|%D|%F|%r|%R|%s")"#, "1700000000",
      #""Tue Nov 14 22:13:20 2023|11/14/23|2023-11-14|10:13:20 PM|22:13|1700000000""#
    ),
    (
      #"strftime("%a %A %b %B %C %e %I %j %k %l %p %P %u %w %y %z %Z %%")"#, "1704157200",
      #""Tue Tuesday Jan January 20  2 01 002  1  1 AM am 2 2 24 +0000 GMT %""#
    ),
    (
      #"map(strftime("%G-%V %g %U %W"))"#, "[1609459200,1735516800,1672531200]",
      #"["2020-53 20 00 00","2025-01 25 52 53","2022-52 22 01 00"]"#
    ),
    (#"strftime("%-d|%_m|%^b|%05H|%8A|%Ey|%Q|%")"#, "0", #""1| 1|JAN|00000|Thursday|70|%Q|%""#),
    ("fromdate", #""2000-02-29T23:59:59Z""#, "951868799"),
    (
      "fromdate", #""2000-02-29""#,
      #"error: date "2000-02-29" does not match format "%Y-%m-%dT%H:%M:%SZ""#
    ),
    (
      #"strptime("%a, %d %B %y %I:%M %p %z")"#, #""tue, 4 JULY 23 12:05 am +02:00""#,
      "[2023,6,4,0,5,0,2,184]"
    ),
    (
      #"strptime("%Y%m%d%H%M"), strptime("%s")"#, #""202312312359""#,
      "[2023,11,31,23,59,0,0,364] [8381,0,8,16,32,39,4,7]"
    ),
    (
      #"strptime("%Y %U %w"), strptime("%Y %W %u")"#, #""2023 10 3""#,
      "[2023,2,8,0,0,0,3,66] [2023,2,8,0,0,0,3,66]"
    ),
    (#"strptime("%Y %j")"#, #""2024 60 left""#, #"[2024,1,29,0,0,0,4,59," left"]"#),
    (#"strptime("%R")"#, #""9:30""#, "[1900,0,0,9,30,0,8,367]"),
    (
      #"[.[] | try strptime("%F") catch "no"]"#, #"["2023-13-01","2023-1","2023-01-01x"]"#,
      #"["no","no","no"]"#
    ),
    (
      ".[] | try gmtime catch .", "[1e18]",
      #""error converting number of seconds since epoch to datetime""#
    ),
    ("mktime", #"["a"]"#, "error: mktime requires parsed datetime inputs"),
    ("strftime(1)", "0", "error: strftime/1 requires a string format"),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }

  @Test func readsWhatItWritesOverSixCenturies() throws {
    let program = "all(range(-1e10; 1e10; 9999991); . == (todate | fromdate))"
    #expect(try outcome(of: program) == "true")
  }
}
