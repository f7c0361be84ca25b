class Levels {
    static final int[][] GARDEN = {
        {2, 1, 2}, // the twos go round the outside
        {3, 1, 3},
        {0, -1, 0},
    };
    static final int[][] CROSS = {{1, 2}, {2, 1}};
}
