import JQ
import Testing

struct MentionTests {
  @Test(
    arguments: [
      ("$claims.team", ["team"]), (#"$claims["team"]"#, ["team"]), (#"$claims."a b""#, ["a b"]),
      ("$claims.a.b", ["a.b"]), ("($claims.a).b", ["a.b"]), (#""\($claims.sub)""#, ["sub"]),
      ("$claims.roles[]?", ["roles"]), ("$claims.roles[0]", ["roles"]),
      ("try $claims.team", ["team"]),
      (".team // $claims.team", ["team"]), ("$claims.a + 1 // 0", ["a"]),
      ("($claims.a | length) // 0", ["a"]),
      (".x == $claims.a // false", ["a"]), ("[$claims.a?, $claims.a]", ["a"]),
      ("{a: $claims.b}", ["b"]),
      ("$claims.team?", []), (#"$claims["team"]?"#, []), ("($claims.a.b)?", []),
      ("$claims.team // 1", []),
      ("($claims.team) // 1", []), (". // $claims.team // 1", []), ("$claims | .team", []),
      ("$claims[.key]", []), (". as $claims | $claims.team", []), ("$other.team", []),
    ] as [(String, [String])])
  func aMemberIsRequiredUnlessTheProgramSaysWhatToDoWithoutIt(source: String, paths: [String])
    throws
  {
    let program = try Program(source, variables: ["other", "claims"])
    #expect(program.requiredMembers(of: "claims").map { $0.joined(separator: ".") } == paths)
  }
}
