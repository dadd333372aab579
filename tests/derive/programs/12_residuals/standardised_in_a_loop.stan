// outcomes: y 5
data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) {
    (y[i] - a) / (s * se[i]) ~ std_normal();
    target += -log(s * se[i]);
  }
}
