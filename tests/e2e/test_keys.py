"""No provider gets another's key, over seeded moves, reverts, rotations and restarts of the operator.

Each customer has a namespace, the smallest manifest, one Secret that it overwrites, and a pod that keeps calling its
route. They take their steps side by side, so that one restart meets each of them in another step.
"""

import contextlib
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

from hack.process import wait_for
from tests.e2e.servers import InstantRoute, serve
from tests.e2e.tenant import PATIENCE, Tenant, agent, condition, secret, smallest_endpoint, stopped

SEEDS = (1, 2, 3)
# Edits count as one within 5 s. The rest of that time is left to a busy machine.
LONGEST_GAP = 3.5
CALLER = """
import contextlib, http.client, os, signal, sys, time, urllib.parse
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
headers = {"Authorization": "Bearer " + os.environ.get("OPENAI_API_KEY", ""), "User-Agent": "agent"}
while True:
    with contextlib.suppress(KeyError, OSError):
        route = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["SH_MODEL_BASE_URL"]).netloc, timeout=5)
        route.request("GET", "/v1/models", headers=headers)
        route.getresponse().read()
    time.sleep(0.5)
"""


class Provider(InstantRoute):
    def __init__(self, name):
        super().__init__()
        self.name = name
        self.entitled = set()
        """The keys that it may see."""

    def new_key(self):
        self.key = f"sk-{self.name}-{len(self.entitled)}"
        self.entitled.add(self.key)
        return self.key


class Customer:
    def __init__(self, cluster, host, seed, cleanup):
        self._host, self._cleanup, self._random = host, cleanup, random.Random(seed)
        self.tenant, self.providers, self.log = Tenant(cluster), [], [f"seed {seed}"]
        cleanup.callback(self.tenant.delete)
        self.previous, self.current = None, self._new_provider()

    def plan(self):
        """Every kind of step once, in an order in which there is a move to revert."""
        orders = [order for order in itertools.permutations(STEPS) if Customer.revert not in order[:2]]
        return self._random.choice(orders)

    def onboard(self):
        key = secret("llm", token=self.current.new_key())
        self.tenant.apply(key, smallest_endpoint(self.current.url), agent(command=["python", "-c", CALLER]))

    def rotate(self):
        self.tenant.api.patch(self.tenant.path("secrets", "llm"), {"stringData": {"token": self.current.new_key()}})

    def move_secret_first(self, gap=None):
        self._choose(self._new_provider())
        self.rotate()
        time.sleep(gap or self._random.uniform(0, LONGEST_GAP))
        self.tenant.edit(baseURL=self.current.url)

    def move_secret_long_before(self):
        """These edits count as one only while the operator is down."""
        self.move_secret_first(gap=7)

    def move_spec_first(self):
        self._choose(self._new_provider())
        self.tenant.edit(baseURL=self.current.url)
        time.sleep(self._random.uniform(0, LONGEST_GAP))
        self.rotate()

    def move_slowly(self):
        """Until the Secret follows, this is a server that moves and keeps its key, so the new host is sent that."""
        self._choose(self._new_provider())
        self.current.new_key()
        self.current.entitled.add(self.previous.key)
        self.tenant.edit(baseURL=self.current.url)
        self.tenant.wait_for_reason("Unauthorized")
        self.rotate()

    def revert(self):
        self._revert_the_spec_alone()
        self.rotate()

    def revert_and_confirm(self):
        status = self._revert_the_spec_alone()
        self.check()
        self.current.key = self.previous.key
        self.current.entitled.add(self.current.key)
        self.tenant.kubectl("annotate", "mep", "llm", f"modelendpoint.dev/confirm-key={status['revision']}")

    def take(self, step):
        self.log.append(step.__name__)
        step(self)

    def arrive(self):
        """Wait until a pod calls the present provider with its present key."""
        try:
            wait_for(lambda: self.current.key in self.current.keys_seen("agent"), f"a pod, after {self.log}", PATIENCE)
        finally:
            self.check()
        assert self.tenant.wait_for_reason("Verified")["verified"]["pinnedSecret"]

    def check(self):
        leaks = {provider.name: provider.keys_seen() - provider.entitled for provider in self.providers}
        assert not any(leaks.values()), f"{leaks}, after {self.log}"

    def _revert_the_spec_alone(self):
        self._choose(self.previous)
        self.tenant.edit(baseURL=self.current.url)
        status = self.tenant.wait_for_reason("KeyNotConfirmed")
        ready = condition(status, "Ready")
        assert ready["status"] == "False" and f"modelendpoint.dev/confirm-key={status['revision']}" in ready["message"]
        assert self.previous.url in self.tenant.urls_in_use()
        return status

    def _choose(self, provider):
        self.previous, self.current = self.current, provider

    def _new_provider(self):
        self.providers.append(provider := Provider(f"provider{len(self.providers)}"))
        provider.url = f"{self._cleanup.enter_context(serve(self._host, provider))}/v1"
        return provider


STEPS = (Customer.move_secret_first, Customer.move_spec_first, Customer.move_slowly, Customer.rotate, Customer.revert)


def test_no_provider_gets_anothers_key(cluster, operator, host):
    chance = random.Random(0)
    with contextlib.ExitStack() as cleanup, ThreadPoolExecutor(len(SEEDS)) as pool:
        customers = [Customer(cluster, host, seed, cleanup) for seed in SEEDS]

        def everyone(*steps):
            list(pool.map(Customer.take, customers, itertools.cycle(steps)))

        everyone(Customer.onboard)
        everyone(Customer.arrive)

        restart = chance.randrange(len(STEPS))
        for number, steps in enumerate(zip(*(customer.plan() for customer in customers), strict=True)):
            taken = pool.map(Customer.take, customers, steps)
            if number == restart:
                time.sleep(chance.uniform(0, LONGEST_GAP))
                operator.kubectl("delete", "pods", "--all", "--wait=false")
            list(taken)
            everyone(Customer.arrive)

        with stopped(operator):
            everyone(Customer.move_secret_long_before)
        everyone(Customer.arrive)

        everyone(Customer.revert_and_confirm)
        everyone(Customer.arrive)
