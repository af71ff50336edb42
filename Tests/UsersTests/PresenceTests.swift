import Core
import Signals
import TestSupport
import Testing
import Users

/// One server's presence at one subject, on a virtual clock.
final class Lobby {
  let memory = MemoryAccount()
  let presence: Presence
  let name = Name(privateNumber: 1)
  private let loop: Loop

  init(on loop: Loop) {
    self.loop = loop
    presence = Presence(memory: memory)
  }

  var page: Presence.Page { presence.page(of: name, after: nil, limit: .max) }
  var users: [String] { page.users.map(\.description) }

  /// An empty name is nobody's.
  func open(_ user: String) { presence.subscriptionDidOpen(to: name, by: UserID(user)) }
  func close(_ user: String) { presence.subscriptionDidClose(to: name, by: UserID(user), on: loop) }

  func leave(_ user: String) {
    close(user)
    UserID(user).map(presence.endGrace)
  }
}

extension Presence.Watch {
  func take(_ limit: Int = .max) -> [String] {
    takeEvents(limit: limit).map { event in
      switch event {
      case .join(let user): "+\(user)"
      case .leave(let user): "-\(user)"
      }
    }
  }
}

struct PresenceTests {
  private let clock = VirtualClock()
  private let loop: Loop
  private let lobby: Lobby

  init() {
    loop = clock.makeLoop()
    lobby = Lobby(on: loop)
  }

  private func wait(_ milliseconds: Int) {
    clock.advance(by: .milliseconds(milliseconds), running: [loop])
  }

  private func watch(knowing known: [String] = []) -> Presence.Watch {
    lobby.presence.watch(lobby.name, knowing: Set(known.compactMap(UserID.init))) {}
  }

  @Test func aUserLeavesFiveSecondsAfterTheirLastSubscription() {
    for _ in 0..<2 { lobby.open("ann") }
    lobby.close("ann")
    wait(9000)
    lobby.close("ann")
    wait(4000)
    lobby.open("ann")
    lobby.close("ann")
    wait(4999)
    #expect(lobby.users == ["ann"])
    wait(1)
    #expect(lobby.users == [] && lobby.memory.total == 0)
  }

  @Test func usersDifferByTheirBytes() {
    for user in ["\u{e9}", "e\u{301}"] { lobby.open(user) }
    #expect(lobby.page.total == 2)
  }

  @Test func aSlowWatcherKeepsTheOrderAndSkipsWhatCancelsOut() {
    let watch = watch()
    for user in ["ann", "bob"] { lobby.open(user) }
    #expect(watch.take() == ["+ann", "+bob"])
    lobby.open("cy")
    lobby.leave("ann")
    lobby.leave("bob")
    lobby.open("dee")
    lobby.open("eve")
    lobby.open("bob")
    lobby.leave("dee")
    #expect(watch.take() == ["+cy", "-ann", "+eve"])
    lobby.leave("bob")
    #expect(watch.take() == ["-bob"])
  }

  @Test func aWatcherThatKnowsSomeIsToldTheDifference() {
    for user in ["bob", "cy"] { lobby.open(user) }
    #expect(watch(knowing: ["ann", "bob"]).take() == ["-ann", "+cy"])
  }

  @Test func aWatcherIsWokenOnceAfterItHasBeenToldAll() {
    let wakes = Gauge()
    let watch = lobby.presence.watch(lobby.name) { wakes.add(1) }
    #expect(watch.take() == [])
    for user in ["ann", "bob"] { lobby.open(user) }
    #expect(wakes.value == 1)
  }

  @Test(arguments: 0..<20)
  func eventsAtAnyPaceAddUpToWhoIsThere(seed: Int) {
    var random = SeededRandom(seed: seed)
    let watch = watch()
    var present: Set<String> = []
    var believed: Set<String> = []
    func follow(_ limit: Int) {
      for event in watch.take(limit) {
        let user = String(event.dropFirst())
        let isNews =
          event.first == "+" ? believed.insert(user).inserted : believed.remove(user) != nil
        #expect(isNews, "\(event) with the seed \(seed)")
      }
    }
    for _ in 0..<300 {
      let user = random.pick(["a", "b", "c", "d", "e"])
      if present.remove(user) == nil {
        present.insert(user)
        lobby.open(user)
      } else {
        lobby.leave(user)
      }
      if random.chance(oneIn: 3) { follow(random.number(in: 0...2)) }
    }
    follow(.max)
    #expect(believed == present)
    for user in present { lobby.leave(user) }
    watch.close()
    #expect(lobby.memory.total == 0)
  }
}
