// outcomes: y 5
functions {
  real scaled_lp(real raw, real scale) {
    raw ~ std_normal();
    return raw * scale;
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real raw;
}
transformed parameters {
  real m = scaled_lp(raw, 3);
}
model {
  s ~ exponential(1);  // prior
  y ~ normal(m * x, s);
}
