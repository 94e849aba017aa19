package forge

const stubSize = 13
