"""Trains as one worker, and stores what each of its replicas holds after the last step.

python -m tests.experiments.replica_process DEVICES STATES OPTIONS_AS_JSON
"""

import json
import sys

import keras
import numpy as np
import tensorflow as tf

import kgkeras
from common import checkpoint
from common.replicas import Replicas


def main(devices, states, options):
    split = [tf.config.LogicalDeviceConfiguration()] * int(devices)
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], split)
    checkpoint.TRAINING_PER_WRITING = 0
    steps = Replicas._steps

    def stored_steps(self, batches):
        logs = steps(self, batches)
        latest[:] = [np.concatenate([*map(np.ravel, own.state)]) for own in self.trainers]
        return logs

    latest, Replicas._steps = [], stored_steps
    # Only the chief runs this, so the others keep in step only if they are told its rate.
    slowing = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.999)
    try:
        kgkeras.train(**json.loads(options), callbacks=[slowing])
    except kgkeras.UserError as error:
        sys.exit(str(error))
    finally:
        np.save(states, latest)


if __name__ == "__main__":
    main(*sys.argv[1:])
