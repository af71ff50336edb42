import Broker
import Core
import JSON
import Log
import Subjects
import TestSupport
import Testing

struct SubscriptionTests {
  let world = World()

  @Test func aValuePublishedAfterDemandWasAcknowledgedIsKeptHoweverBusyTheLoop() throws {
    let reader = try world.subscribe(
      .subject(named: "s"), demand: 0, options: ReadOptions(buffer: 0))
    var isAcknowledged = false
    world.port.subscriptions.carryOut(.request(Demand(1)), for: reader.subscription.status.id) {
      _ in
      isAcknowledged = true
    }
    // Only mail is read, as when other jobs have the loops to themselves.
    func deliverMail() { for loop in world.loops.reversed() { loop.mailbox.deliver() } }
    deliverMail()
    #expect(isAcknowledged)
    world.submit(Change(to: name("s"), values: batch([1])))
    deliverMail()
    world.store.answer()
    deliverMail()
    world.settle()
    #expect(reader.take() == ["s=1"])
  }

  @Test(arguments: [false, true]) func aGapThatWaitsIsToldBeforeACancellation(isPattern: Bool)
    throws
  {
    let source: SubscriptionRequest.Source = isPattern ? .events("*") : .subject(named: "s")
    let reader = try world.subscribe(source, demand: 0, options: ReadOptions(buffer: 0))
    world.publish("s", 1, 2)
    world.port.subscriptions.carryOut(.cancel, for: reader.subscription.status.id) { _ in }
    world.settle()
    #expect(reader.take() == ["gap(s,2)", "cancelled"])
  }

  @Test func aSubscriberWhoseValuesADeletionTookIsNotToldThatAllWentWell() throws {
    let reader = try world.subscribe(.subject(named: "s"), demand: 0)
    world.publish("s", 1, 2)
    world.end("s", .finished)
    world.end("s", .deleted)
    #expect(reader.take() == ["gap(s,2)", "deleted"])
  }

  @Test func aValueThatAgesWhileItWaitsBecomesAGap() throws {
    try world.define("s", ["retain": ["age": "100ms"]])
    let reader = try world.subscribe(.subject(named: "s"), demand: 0)
    world.publish("s", 1)
    world.wait(.milliseconds(400))
    world.request(1, for: reader)
    #expect(reader.take() == ["gap(s,1)"])
  }
}
