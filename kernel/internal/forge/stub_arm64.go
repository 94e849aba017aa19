package forge

const stubSize = 16
