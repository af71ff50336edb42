import Core
import Log
import Testing
import Users

struct RevocationTests {
  private let user: UserID

  init() throws { user = try #require(UserID("auth0|7/é")) }

  private func time(_ seconds: Double) -> Timestamp { Timestamp(microseconds: Int(seconds * 1e6)) }

  @Test func onlyATokenOfALaterSecondEscapes() {
    let revocation = Revocation(of: user, at: time(100.25))
    let issued = [nil, 99, 100, 100.999, 101].map { $0.map(time) }
    #expect(issued.map(revocation.covers) == [true, true, true, true, false])
  }

  @Test func theListIsWhatKeyedStateHolds() throws {
    var stored = KeyedState()
    let live = RevocationList()
    let other = try #require(UserID("bob"))
    let edits = [(user, 5.5), (other, 6), (other, nil)].map {
      StateEdit(revoking: $0, at: $1.map(time))
    }
    for edit in edits {
      stored.apply(edit)
      live.apply(edit)
    }
    let restored = RevocationList()
    restored.restore(from: stored)
    for list in [live, restored] {
      #expect(list.revocations(after: nil, limit: 9) == [Revocation(of: user, at: time(5.5))])
    }
  }

  @Test func aRevocationThatIsHeardOfLateSparesWhatBeganSinceWithANewToken() {
    let watchers = RevocationWatchers()
    var ended: [String] = []
    func watch(_ name: String, issued: Double, from start: Double) -> RevocationWatchers.Watch {
      watchers.watch(tokenOf: user, issuedAt: time(issued), from: time(start)) {
        ended.append(name)
      }
    }
    _ = watch("closed", issued: 1, from: 1)
    let open = [
      watch("earlier", issued: 30, from: 9), watch("old token", issued: 1, from: 12),
      watch("new token", issued: 11, from: 12),
    ]
    withExtendedLifetime(open) {
      for _ in 0..<2 { watchers.notify(of: Revocation(of: user, at: time(10))) }
    }
    #expect(ended.sorted() == ["earlier", "old token"])
  }
}
