parameters {
  real<lower=10> high;
  real<upper=-30> low;
  real<lower=8, upper=8.1> narrow;
}
model {
  high ~ normal(0, 1);
  low ~ normal(0, 1);
  narrow ~ std_normal();
}
