// data: {"U": Infinity}
data {
  real U;
}
parameters {
  real<lower=0, upper=U> scale;  // no prior draws: scale
}
model {
}
