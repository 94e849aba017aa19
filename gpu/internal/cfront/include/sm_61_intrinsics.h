// The prelude has all of this.
#pragma once
