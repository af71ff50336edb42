import Core
import TestSupport
import Testing
import Users

/// Servers that share presence over a network which a test may cut.
private final class Network {
  private(set) var lobbies: [Lobby] = []
  private(set) var sentCount = 0
  /// Whether a message from the server with this index is lost, for one of its receivers.
  var loses: (_ sender: Int) -> Bool = { _ in false }
  private let clock = VirtualClock()
  private let loop: Loop
  private var gossips: [PresenceGossip] = []

  init(servers: Int) {
    loop = clock.makeLoop()
    for _ in 0..<servers { addServer() }
  }

  func addServer() {
    let lobby = Lobby(on: loop)
    lobbies.append(lobby)
    gossips.append(PresenceGossip(about: lobby.presence, on: UInt64(gossips.count)))
  }

  /// A message has room for only a few changes, so a whole state takes several.
  func run(milliseconds: Int) {
    for _ in 0..<milliseconds / 200 {
      clock.advance(by: .milliseconds(200), running: [loop])
      for (sender, gossip) in gossips.enumerated() {
        for message in gossip.tick(at: clock.now, messageLimit: 128) {
          sentCount += 1
          for other in gossips where other !== gossip && !loses(sender) {
            other.receive(message, at: clock.now)
          }
        }
      }
    }
  }
}

struct PresenceGossipTests {
  private let network = Network(servers: 2)

  @Test func aUserWhoMovesToAnotherServerCausesNoEvent() {
    let lobbies = network.lobbies
    let watch = lobbies[0].presence.watch(lobbies[0].name) {}
    lobbies[0].open("ann")
    #expect(watch.take() == ["+ann"])
    lobbies[0].close("ann")
    network.run(milliseconds: 4000)
    lobbies[1].open("ann")
    for _ in 0..<100 {
      network.run(milliseconds: 200)
      #expect(watch.take() == [])
    }
  }

  @Test func aServerThatStartsLateLearnsWhoIsThere() {
    for user in ["ann", "bob", "cy", "dee", "", ""] { network.lobbies[0].open(user) }
    network.run(milliseconds: 3000)
    network.addServer()
    network.run(milliseconds: 400)
    #expect(network.lobbies[2].users == ["ann", "bob", "cy", "dee"])
    #expect(network.lobbies[2].page.anonymous == 2)
  }

  @Test func theUsersOfASilentServerLeaveAndComeBackWithIt() {
    for user in ["ann", ""] { network.lobbies[0].open(user) }
    network.run(milliseconds: 1000)
    network.loses = { $0 == 0 }
    network.run(milliseconds: 7000)
    #expect(network.lobbies[1].users == ["ann"])
    network.run(milliseconds: 4000)
    #expect(network.lobbies[1].users == [] && network.lobbies[1].page.anonymous == 0)
    network.loses = { _ in false }
    network.run(milliseconds: 3000)
    #expect(network.lobbies[1].users == ["ann"] && network.lobbies[1].page.anonymous == 1)
  }

  @Test func serversWhereNobodyIsPresentSayNothing() {
    network.run(milliseconds: 1000)
    let greetings = network.sentCount
    network.run(milliseconds: 30_000)
    #expect(network.sentCount == greetings)
  }

  @Test(arguments: 0..<10)
  func allAgreeOnceMessagesAreLostNoMore(seed: Int) {
    var random = SeededRandom(seed: seed)
    network.addServer()
    network.loses = { _ in random.chance(oneIn: 3) }
    var open: [(server: Int, user: String)] = []
    for _ in 0..<200 {
      if open.isEmpty || random.chance(oneIn: 2) {
        let new = (random.number(in: 0...2), random.pick(["", "a", "b", "c", "d", "e", "f"]))
        network.lobbies[new.0].open(new.1)
        open.append(new)
      } else {
        let (server, user) = open.remove(at: random.number(in: 0...open.count - 1))
        network.lobbies[server].close(user)
      }
      network.run(milliseconds: random.pick([0, 200, 1000]))
    }
    network.loses = { _ in false }
    network.run(milliseconds: 15_000)
    let users = Set(open.map(\.user)).subtracting([""]).sorted()
    for lobby in network.lobbies {
      #expect(lobby.users == users, "with the seed \(seed)")
      #expect(lobby.page.anonymous == open.count { $0.user.isEmpty })
    }
  }
}
