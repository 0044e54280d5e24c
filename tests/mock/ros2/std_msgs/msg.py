from array import array


class Float32MultiArray:
    def __init__(self, *, data):
        assert all(isinstance(number, float) for number in data)  # as ROS 2's messages check
        self.data = array("f", data)
