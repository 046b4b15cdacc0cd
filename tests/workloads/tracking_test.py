"""`filter --model tracking` against a Kalman filter."""

import unittest

from harness import np
from runs import Runs

MODEL = {"dt": 0.5, "obs_var": 2, "state_var": 0.8, "init_x": 1e6, "init_y": -3, "init_vx": 1,
         "init_vy": -2, "init_var": 3, "init_velocity_var": 0.5}
DEFAULTS = {"dt": 1, "obs_var": 1, "state_var": 0.1, "init_x": 0, "init_y": 0, "init_vx": 0,
            "init_vy": 0, "init_var": 10, "init_velocity_var": 1}
TRACKING = "filter", "--model", "tracking"


def matrices(model):
    """Of the state (x, y, vx, vy): its first mean and covariance, its motion and the noise."""
    dt = model["dt"]
    return (np.array([model[f"init_{name}"] for name in ("x", "y", "vx", "vy")], float),
            np.diag(np.repeat([model["init_var"], model["init_velocity_var"]], 2)).astype(float),
            np.kron([[1, dt], [0, 1]], np.eye(2)),
            model["state_var"] * np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.eye(2)))


def kalman(model, track):
    mean, covariance, motion, noise = matrices(model)
    log_likelihood, means, variances = 0, [], []
    for step, seen in enumerate(track):
        if step > 0:
            mean, covariance = motion @ mean, motion @ covariance @ motion.T + noise
        for axis in np.flatnonzero(~np.isnan(seen)):
            surprise, spread = seen[axis] - mean[axis], covariance[axis, axis] + model["obs_var"]
            log_likelihood -= (np.log(2 * np.pi * spread) + surprise**2 / spread) / 2
            gain = covariance[axis] / spread
            mean, covariance = mean + gain * surprise, covariance - np.outer(gain, gain) * spread
        means.append(mean)
        variances.append(np.diag(covariance))
    return log_likelihood, np.array(means), np.array(variances)


class Tracking(Runs):
    def track(self, model, steps):
        mean, covariance, motion, noise = matrices(model)
        states = [self.random.multivariate_normal(mean, covariance)]
        while len(states) < steps:
            states.append(self.random.multivariate_normal(motion @ states[-1], noise))
        return self.random.normal(np.array(states)[:, :2], np.sqrt(model["obs_var"]))

    def test_it_matches_the_kalman_filter(self):
        for model in MODEL, DEFAULTS:
            track = self.track(model, 12)
            track[3], track[6, 0], track[7, 1] = np.nan, np.nan, np.nan
            given = [f"--param={name}={value}" for name, value in model.items() if model is MODEL]
            found = self.results(*TRACKING, self.dataset("y.h5", track), *given, "--particles",
                                 "50000", "--devices", "3")
            log_likelihood, mean, variance = kalman(model, track)
            self.assertEqual((found["steps"], found["ess"].shape), (12, (12,)))
            self.assertAlmostEqual(found["log_likelihood"], log_likelihood, delta=0.2)
            np.testing.assert_allclose((found["mean"] - mean) / np.sqrt(variance), 0, atol=0.12)
            np.testing.assert_allclose(found["variance"], variance, rtol=0.15)

    def test_it_has_the_same_bits_on_any_devices_and_after_a_resume(self):
        job = *TRACKING, self.dataset("y.h5", self.track(DEFAULTS, 7)), "--particles", "5003"
        self.assert_one_digest(*job)
        self.assert_resumes(*job, every=4)

    def test_positions_come_in_any_form(self):
        track = self.track(DEFAULTS, 3)
        rows = [f"{x!r},{y!r}\n" for x, y in track.tolist()]
        timed = "t,north,east\n" + "".join(f"{t},{y!r},{x!r}\n"
                                           for t, (x, y) in enumerate(track.tolist()))
        forms = (self.dataset("y.h5", track), self.text("plain.csv", "".join(rows)),
                 self.text("named.csv", "x,y\n" + "".join(rows)),
                 self.text("timed.csv", timed) + ":east,north",
                 self.dataset("records.h5", np.rec.fromarrays(track.T, names="a,b")) + ":/x:a,b")
        digests = {self.report(*TRACKING, form, "--particles", "2000")["digest"] for form in forms}
        self.assertEqual(len(digests), 1)
        self.assert_refusal([*TRACKING, self.path("timed.csv")], "has 3", "timed.csv:north,east")

    def test_bad_input_gets_one_line(self):
        for values, phrase in ((np.ones(4), "steps x 2"), (np.ones((4, 3)), "(4, 3)"),
                               (np.ones((2, 5)), "transpose"), (np.ones((0, 2)), "empty"),
                               ([[0, 0], [0, 0], [0, np.inf]], "index 2"),
                               (np.ones((3, 2), complex), "complex")):
            self.assert_refusal([*TRACKING, self.dataset("bad.h5", values)], phrase)
        good = *TRACKING, self.dataset("y.h5", np.ones((3, 2)))
        self.assert_refusal([*good, "--param", "dt=0"], "dt", "above 0")
        self.assert_refusal([*good, "--transform", "log-returns"], "--transform")


if __name__ == "__main__":
    unittest.main()
