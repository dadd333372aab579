// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  (y - a) / s ~ std_normal();
  target += -N * log(s);
}
